import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

const system = matchMedia('(prefers-color-scheme: dark)');

/** The theme is the system's until the button is pressed. The browser then keeps the choice. */
export function ThemeButton(): VNode {
  // Not read at each render: Chromium sends no event for a change that has been read already.
  const [isSystemDark, setSystemDark] = useState(() => system.matches);
  const [choice, setChoice] = useState(() => localStorage.getItem('theme'));
  const isDark = choice === null ? isSystemDark : choice === 'dark';

  useLayoutEffect(() => system.addEventListener('change', () => setSystemDark(system.matches)), []);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  }, [isDark]);

  function toggle(): void {
    const theme = isDark ? 'light' : 'dark';
    localStorage.setItem('theme', theme);
    setChoice(theme);
  }

  return (
    <button type="button" aria-pressed={isDark} onClick={toggle}>
      Dark
    </button>
  );
}
