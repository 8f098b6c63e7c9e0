import { child, type Element, findAll, valueAt } from './xml.js';

/** What Word works out from a paragraph's properties: its level as a heading, and its number. */
export class WordStyles {
  readonly #styles: Map<string | undefined, Element>;
  readonly #lists: Map<string | undefined, Element>;
  readonly #definitions: Map<string | undefined, Element>;
  /** The latest number at each level. Lists with one definition count on from each other. */
  readonly #counts = new Map<Element | undefined, number[]>();
  readonly #usedRestarts = new Set<Element | undefined>();

  constructor(styles: Element | undefined, numbering: Element | undefined) {
    this.#styles = byAttribute(findAll(styles, 'style'), 'styleId');
    this.#lists = byAttribute(findAll(numbering, 'num'), 'numId');
    this.#definitions = byAttribute(findAll(numbering, 'abstractNum'), 'abstractNumId');
  }

  /** From 1, or 0 for running text. A style's name is English in every language's Word. */
  headingLevel(properties: Element | undefined): number {
    const name = valueAt(this.#styles.get(valueAt(properties, 'pStyle')), 'name') ?? '';
    const [isNamed, level = 1] = /^(?:title|heading (\d))$/i.exec(name) ?? [];
    return isNamed
      ? Number(level)
      : (Number(this.#inherited(properties, 'outlineLvl') ?? 9) + 1) % 10;
  }

  /** Counts the paragraph if it is in a list, and gives what stands before its text, such as "2.1 ". */
  nextLabel(properties: Element | undefined): string {
    const list = this.#lists.get(this.#inherited(properties, 'numPr', 'numId'));
    const depth = Math.min(Number(this.#inherited(properties, 'numPr', 'ilvl') ?? 0), 8);
    const definition = this.#definitions.get(valueAt(list, 'abstractNumId'));
    const levelAt = (at: number): Element | undefined =>
      child(ofLevel(list, at), 'lvl') ?? ofLevel(definition, at);
    const startAt = (at: number): number => Number(valueAt(levelAt(at), 'start') ?? 1);
    const level = levelAt(depth);
    if (!level) return '';
    if (valueAt(level, 'numFmt') === 'bullet') return `${'  '.repeat(depth)}- `;

    const counts = this.#counts.get(definition)?.slice(0, depth + 1) ?? [];
    const restart = child(ofLevel(list, depth), 'startOverride');
    counts[depth] = (counts[depth] ?? startAt(depth) - 1) + 1;
    if (restart && !this.#usedRestarts.has(restart)) counts[depth] = Number(valueAt(restart));
    this.#usedRestarts.add(restart);
    this.#counts.set(definition, counts);
    const label = (valueAt(level, 'lvlText') ?? '').replace(/%(\d)/g, (_, digit: string) => {
      const at = Number(digit) - 1;
      counts[at] ??= startAt(at);
      return spell(counts[at], child(level, 'isLgl') ? '' : valueAt(levelAt(at), 'numFmt'));
    });
    return label && `${label} `;
  }

  #inherited(properties: Element | undefined, ...path: string[]): string | undefined {
    let value = valueAt(properties, ...path);
    let style = this.#styles.get(valueAt(properties, 'pStyle'));
    // Styles may be based on each other in a circle.
    for (let step = 0; style && step < 20; step += 1) {
      value ??= valueAt(style, 'pPr', ...path);
      style = this.#styles.get(valueAt(style, 'basedOn'));
    }
    return value;
  }
}

const byAttribute = (elements: Element[], name: string): Map<string | undefined, Element> =>
  new Map(elements.map((element) => [element.attributes[name] ?? '', element]));

const ofLevel = (list: Element | undefined, depth: number): Element | undefined =>
  list?.children.find(({ attributes }) => attributes.ilvl === String(depth));

function spell(number: number, format = ''): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(number).padStart(2, '0');
  if (number < 1 || number > 999) return String(number);
  if (format.startsWith('lower'))
    return spell(number, format.replace('lower', 'upper')).toLowerCase();
  if (format === 'upperLetter') {
    return String.fromCharCode(65 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  }
  if (format === 'upperRoman') return roman(number);
  if (format.startsWith('decimalEnclosedCircle') && number <= 20) {
    return String.fromCharCode('①'.charCodeAt(0) + number - 1);
  }
  return /^(?:chinese|japanese|taiwanese)Counting/.test(format) ? chinese(number) : String(number);
}

const digitsOf = (number: number): number[] => Array.from(String(number).padStart(3, '0'), Number);

function roman(number: number): string {
  const shapes = ['', '0', '00', '000', '01', '1', '10', '100', '1000', '02'];
  const letters = ['CDM', 'XLC', 'IVX'];
  return digitsOf(number)
    .map((digit, place) =>
      shapes[digit]?.replace(/\d/g, (at) => letters[place]?.[Number(at)] ?? ''),
    )
    .join('');
}

const chinese = (number: number): string =>
  digitsOf(number)
    .map(
      (digit, place) => '零一二三四五六七八九'.charAt(digit) + (digit ? '百十'.charAt(place) : ''),
    )
    .join('')
    .replace(/^零+|零+$/g, '')
    .replace(/^一十/, '十');
