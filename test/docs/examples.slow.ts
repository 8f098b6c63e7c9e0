import { PAGES } from './pages.js';
import { ACP_PAGE, replayExamples } from './replay-examples.js';

replayExamples(PAGES.filter((page) => page !== ACP_PAGE));
