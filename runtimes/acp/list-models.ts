import { z } from 'zod';
import type { ModelEntry } from '../../contract/models.js';
import { field, toModelList } from '../model-list.js';
import type { ModelList } from '../runtime.js';
import type { Connection } from './connection.js';
import { findOption, newSession, valuesOf } from './session-state.js';

const row = z.object({ value: field.id, name: field.name, description: field.description });

/** An agent lists its models when it opens a session, and the efforts of the current one only. */
export async function listModels(connection: Connection, cwd: string): Promise<ModelList> {
  const state = await connection.request('session/new', { cwd, mcpServers: [] }, newSession);
  const models = findOption(state, 'model') ?? state.models;
  const efforts = findOption(state, 'thought_level');
  const reasoning = efforts && {
    supported: field.names.parse(valuesOf(efforts)),
    default: field.name.parse(efforts.currentValue),
  };
  const entry = row.transform(({ value, name, description }): ModelEntry => {
    const isDefault = value === models?.currentValue;
    return {
      id: value,
      display_name: name || value,
      description: description || undefined,
      is_default: isDefault,
      reasoning: isDefault ? reasoning : undefined,
    };
  });
  return toModelList(models?.options ?? [], entry);
}
