import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ChoiceQuestion, NoulQuestion } from '@typesafe-ai/sdk';

export const JEV_KEY = 'jev-stand-in-7c1f09e2';

export interface JevRequest {
  headers: IncomingHttpHeaders;
  model: string;
  // oxlint-disable-next-line typescript/no-explicit-any -- tests reach into whatever was sent
  state: any;
  questions: Record<string, NoulQuestion | ChoiceQuestion>;
}

export type JevBehaviour = (response: ServerResponse, request: JevRequest) => void;

/** Answers well: the label that `choices` names for a question, else its first. */
export const choosing =
  (choices: Record<string, string> = {}): JevBehaviour =>
  (response, request) =>
    sendJson(response, 200, replyTo(request, choices));

/** Answers well, except for what `change` does to the reply. */
export const tampering =
  (change: (reply: ReturnType<typeof replyTo>) => void): JevBehaviour =>
  (response, request) => {
    const reply = replyTo(request, {});
    change(reply);
    sendJson(response, 200, reply);
  };

export const failing =
  (status: number): JevBehaviour =>
  (response, { headers }) =>
    sendJson(response, status, { error: `cannot serve ${headers.authorization}` });

export const BAD_ANSWERS = {
  'HTML with status 200': (response) => {
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in to the network</h1>');
  },
  'an unknown label': tampering(({ answers }) => {
    for (const answer of Object.values(answers)) answer.choice &&= 'never_offered';
  }),
  'an empty body': (response) => void response.end(),
} satisfies Record<string, JevBehaviour>;

/** Takes the request and never answers. */
export const silence: JevBehaviour = () => {};

/** Holds a request. `reached` resolves with the function that answers it. */
export function holding() {
  let behaviour = silence;
  const reached = new Promise<() => void>((resolve) => {
    behaviour = (response, request) => resolve(() => choosing()(response, request));
  });
  return { behaviour, reached };
}

/** Jev's `POST /v1/systemone` on loopback. Set `behaviour` to change the answers that follow. */
export async function startJevServer(behaviour = choosing()) {
  const server = createServer((incoming, response) => {
    void json(incoming).then((body) => {
      const request = { ...(body as JevRequest), headers: incoming.headers };
      jev.requests.push(request);
      if (`${incoming.method} ${incoming.url}` !== 'POST /v1/systemone') {
        failing(404)(response, request);
      } else if (incoming.headers.authorization !== `Bearer ${JEV_KEY}`) {
        failing(401)(response, request);
      } else jev.behaviour(response, request);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const jev = {
    behaviour,
    /** Every attempt, retries included. */
    requests: [] as JevRequest[],
    /** For `BridgeSettings.jev`. */
    settings: { apiKey: JEV_KEY, baseUrl },
    /** For a `serverfs` process. */
    env: { SERVERFS_JEV_API_KEY: JEV_KEY, SERVERFS_JEV_BASE_URL: baseUrl },
    close: async () => {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return jev;
}

interface Answer {
  type: string;
  noul?: unknown;
  choice?: string;
  confidence?: number;
  probabilities?: Record<string, number>;
}

function replyTo({ model, questions }: JevRequest, choices: Record<string, string>) {
  const answers = Object.entries(questions).map(
    ([name, question]) => [name, answerTo(question, choices[name])] as const,
  );
  const usage = { input_tokens: 321, output_tokens: 6 };
  return { model, answers: Object.fromEntries(answers), usage };
}

function answerTo(question: NoulQuestion | ChoiceQuestion, wanted: string | undefined): Answer {
  if (question.type === 'noul') return { type: 'noul', noul: 0.25 };
  const labels = Object.keys(question.criteria);
  const choice = wanted ?? labels[0];
  // Half of the weight is spread evenly, and the other half goes to the choice.
  const weights = labels.map((label) => [
    label,
    0.5 / labels.length + (label === choice ? 0.5 : 0),
  ]);
  return { type: 'choice', choice, confidence: 0.8, probabilities: Object.fromEntries(weights) };
}

function sendJson(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
