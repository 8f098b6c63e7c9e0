import { describeReach } from '../sandbox/reach-suite.js';
import { REAL_ACP_AGENTS } from '../support/acp-agents.js';

describeReach(REAL_ACP_AGENTS);
