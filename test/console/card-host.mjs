// A chat that shows one card, with the MCP Apps SDK's own host. The test lends it a real MCP client.
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

window.mount = async ({ html, result }) => {
  const frame = Object.assign(document.createElement('iframe'), { title: 'Card' });
  frame.sandbox = 'allow-scripts';
  frame.style = 'width: 100%; border: 1px solid gray; border-radius: 12px; box-sizing: border-box';
  document.querySelector('main').replaceChildren(frame);

  const scheme = matchMedia('(prefers-color-scheme: dark)');
  const context = () => ({
    theme: scheme.matches ? 'dark' : 'light',
    displayMode: 'inline',
    availableDisplayModes: ['inline', 'fullscreen'],
  });
  const capabilities = { serverTools: {}, message: { text: {} } };
  const host = new AppBridge(null, { name: 'Chat', version: '1' }, capabilities, {
    hostContext: context(),
  });
  scheme.onchange = () => host.setHostContext(context());
  host.oncalltool = (call) => window.callTool(call);
  host.onmessage = (message) => window.say(message).then(() => ({}));
  host.onsizechange = ({ height }) => (frame.style.height = `${height + 2}px`);
  host.oninitialized = () => void host.sendToolResult(result);
  await host.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  // What the specification allows a card that asks for nothing more.
  const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
  frame.srcdoc = html.replace(
    '<title>',
    `<meta http-equiv="Content-Security-Policy" content="${policy}"><title>`,
  );
};
