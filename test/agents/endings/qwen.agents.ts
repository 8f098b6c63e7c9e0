import { describeEndings } from '../../tasks/ending-suite.js';

describeEndings(['qwen']);
