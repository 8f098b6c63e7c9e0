import { byId } from './dom.js';

export function setUpToolbar(): void {
  const canvas = byId('canvas');
  byId('skip').addEventListener('click', () => canvas.focus());
  toggle('zoom', false, (isOn) => canvas.classList.toggle('zoomed', isOn));

  // The button overrides the system's theme until that next changes.
  const system = matchMedia('(prefers-color-scheme: dark)');
  const setTheme = toggle('theme', system.matches, (isDark) => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  });
  system.addEventListener('change', () => setTheme(system.matches));
}

function toggle(id: string, first: boolean, apply: (isOn: boolean) => void): typeof apply {
  const element = byId(id);
  const set = (isOn: boolean): void => {
    element.ariaPressed = String(isOn);
    apply(isOn);
  };
  element.addEventListener('click', () => set(element.ariaPressed !== 'true'));
  set(first);
  return set;
}
