import { format, isDateFormat, isValidFormat } from 'numfmt';
import { type Element, findAll } from './xml.js';

/** Shows a workbook's numbers as its styles say: 0.125 as 12.5%, and 45658 as a date. */
export class CellFormats {
  readonly #byStyle: { readonly code: string; readonly offset: number }[];

  constructor(styles: Element | undefined, isFrom1904: boolean) {
    const own = findAll(findAll(styles, 'numFmts')[0], 'numFmt').map((each) => each.attributes);
    this.#byStyle = findAll(findAll(styles, 'cellXfs')[0], 'xf').map(({ attributes }) => {
      const id = attributes.numFmtId;
      const named = own.find(({ numFmtId }) => numFmtId === id)?.formatCode ?? builtIn(Number(id));
      const code = isValidFormat(named) ? named : GENERAL;
      // `[h]` and its like count a length of time, not a day.
      const isDay = isDateFormat(code) && !/\[[hms]+\]/i.test(code);
      return { code, offset: isFrom1904 && isDay ? DAYS_TO_1904 : 0 };
    });
  }

  show(value: number, style: number): string {
    const { code = GENERAL, offset = 0 } = this.#byStyle[style] ?? {};
    // Excel fits such a number to its column. These are the 15 digits that it shows when asked.
    if (/^(?:general|@)$/i.test(code)) return String(Number(value.toPrecision(15)));
    return format(code, value + offset, { throws: false });
  }
}

const GENERAL = 'General';
const DAYS_TO_1904 = 1462;
const ISO_DATE = 'yyyy-mm-dd';

/** ECMA-376, part 1, 18.8.30. A date whose form depends on the reader's country is in ISO form. */
function builtIn(id: number): string {
  const isEastAsian = (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  return BUILT_IN[id] ?? (isEastAsian ? ISO_DATE : GENERAL);
}

const BUILT_IN: Readonly<Record<number, string>> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  9: '0%',
  10: '0.00%',
  11: '0.00E+00',
  12: '# ?/?',
  13: '# ??/??',
  14: ISO_DATE,
  15: 'd-mmm-yy',
  16: 'd-mmm',
  17: 'mmm-yy',
  18: 'h:mm AM/PM',
  19: 'h:mm:ss AM/PM',
  20: 'h:mm',
  21: 'h:mm:ss',
  22: `${ISO_DATE} h:mm`,
  32: 'h:mm',
  33: 'h:mm:ss',
  37: '#,##0;(#,##0)',
  38: '#,##0;(#,##0)',
  39: '#,##0.00;(#,##0.00)',
  40: '#,##0.00;(#,##0.00)',
  45: 'mm:ss',
  46: '[h]:mm:ss',
  47: 'mm:ss.0',
  48: '##0.0E+0',
};
