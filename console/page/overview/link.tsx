import type { ComponentChildren, VNode } from 'preact';

interface Props {
  readonly href: string;
  /** By default, whether the address is `href`. */
  readonly isOpen?: boolean;
  readonly children: ComponentChildren;
}

export const Link = ({ href, isOpen = location.hash === href, children }: Props): VNode => (
  <a href={href} aria-current={isOpen ? 'true' : undefined}>
    {children}
  </a>
);
