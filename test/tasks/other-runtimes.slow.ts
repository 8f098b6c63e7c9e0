import { INSTALLED_RUNTIMES } from '../support/providers.js';
import { describeEndings } from './ending-suite.js';
import { describeLifecycle } from './lifecycle-suite.js';

// `npm test` runs both suites on Codex.
const others = INSTALLED_RUNTIMES.filter((runtime) => runtime !== 'codex');

describeEndings([...others, 'small']);
describeLifecycle(others);
