/** A string among the children becomes a text node, so no text is ever read as markup. */
export type Child = Node | string | false | null | undefined;

type Attributes = Readonly<Record<string, string | number | undefined>>;

export const html = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] => complete(document.createElement(tag), attributes, children);

export const svg = (tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement =>
  complete(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export function button(label: string, onClick: () => void, attributes?: Attributes): HTMLElement {
  const element = html('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', onClick);
  return element;
}

export function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Replaces only the children that differ, so that a selection in the others lasts. An element with
 * a `data-key` also stays focused, and stays open.
 */
export function fill(container: Element, ...children: Child[]): void {
  const fresh = html('div', {}, ...children);
  for (const open of container.querySelectorAll('[open]'))
    twinOf(open, fresh)?.setAttribute('open', '');
  const focused = container.querySelector(':focus');
  const nodes = [...fresh.childNodes];
  for (const stale of [...container.childNodes].slice(nodes.length)) stale.remove();
  for (const [index, node] of nodes.entries()) {
    const old = container.childNodes[index];
    if (!old) container.append(node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  }
  if (focused && !focused.isConnected) twinOf(focused, container)?.focus({ preventScroll: true });
}

const twinOf = (element: Element, within: Element): HTMLElement | null =>
  within.querySelector(`[data-key="${CSS.escape(element.getAttribute('data-key') ?? '')}"]`);

function complete<Made extends Element>(
  element: Made,
  attributes: Attributes,
  children: readonly Child[],
): Made {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children.flatMap((child) => child || []));
  return element;
}
