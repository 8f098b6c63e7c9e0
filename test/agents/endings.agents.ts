import { REAL_ACP_AGENTS } from '../support/acp-agents.js';
import { describeEndings } from '../tasks/ending-suite.js';

describeEndings(REAL_ACP_AGENTS);
