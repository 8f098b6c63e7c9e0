import { execa } from 'execa';

/** Tests start the built command and the built guard, so every run builds first. */
export default async function build() {
  await execa('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}
