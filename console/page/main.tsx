import { render } from 'preact';
import type { Drawing } from '../charts/drawing.js';
import { App } from './app.js';
import { load } from './bridge/server.js';

render(<App drawings={await load<Drawing[]>('drawings.json')} />, document.body);
