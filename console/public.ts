import type { RequestListener } from 'node:http';
import { z } from 'zod';
import type { OwnerLogin } from '../contract/oauth.js';
import { parseInput } from '../contract/parse-input.js';
import { readJson } from './read-json.js';
import { json, type Reply, refusal } from './reply.js';
import { type ConsoleServices, createRoutes, type Visit } from './routes.js';

const loginForm = z.object({ password: z.string() });

/** The console at a public address, behind the owner's password. It looks at no bearer token. */
export function createPublicConsole(
  services: ConsoleServices,
  publicUrl: string,
  owner: OwnerLogin,
): (...exchange: Parameters<RequestListener>) => Promise<void> {
  async function admit({ request, response, path }: Visit): Promise<Reply | undefined> {
    const action = request.method === 'POST' ? path : undefined;
    if (action === 'login') {
      const { password } = parseInput(loginForm, await readJson(request));
      const problem = await owner.logIn(request, response, password);
      return problem ? refusal(problem.status, problem.message) : json({});
    }
    if (action === 'logout') {
      owner.logOut(request, response);
      return json({});
    }
    return owner.isLoggedIn(request) ? undefined : refusal(401, 'Log in first.');
  }
  return createRoutes(services, '/console', { originOf: () => publicUrl, admit });
}
