/** One word, such as `sonnet`. The user's settings may make it stand for any model. */
const ALIAS = /^[a-z]+$/;

/** What a gateway, a date or a context size adds to the name of a model. */
const AROUND_NAME = /^.*(?=claude-)|\[.*\]$|[-@]\d{8}|-v\d+(?::\d+)?|-latest|-0$/g;

const bareName = (model: string): string =>
  model.toLowerCase().replaceAll(AROUND_NAME, '').replaceAll('.', '-');

/** A Bedrock inference profile is an ARN, which does not say what model is behind it. */
export const isOtherModel = (asked: string, answered: string): boolean =>
  !ALIAS.test(bareName(asked)) &&
  !asked.startsWith('arn:') &&
  bareName(asked) !== bareName(answered);
