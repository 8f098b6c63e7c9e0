import { INSTALLED_RUNTIMES } from '../support/providers.js';
import { USERS } from '../support/users.js';
import { describeEndings } from './ending-suite.js';
import { describeLifecycle } from './lifecycle-suite.js';

// `npm test` runs both suites on Codex.
const others = INSTALLED_RUNTIMES.filter((runtime) => runtime !== 'codex');

describeEndings([...others, 'small']);
describeEndings(['codex'], USERS.slice(0, -1));
describeLifecycle(others);
