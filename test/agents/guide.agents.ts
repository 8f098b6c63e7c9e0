import { ACP_PAGE, replayExamples } from '../docs/replay-examples.js';

replayExamples([ACP_PAGE]);
