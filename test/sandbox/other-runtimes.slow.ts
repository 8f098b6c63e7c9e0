import { describeReach } from './reach-suite.js';

// `npm test` runs the suite on Codex.
describeReach(['claude', 'qoder', 'small']);
