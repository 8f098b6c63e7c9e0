/** A machine as plain data: what Mermaid, the layout and the page are all made from. */
export interface Chart {
  readonly name: string;
  /** Its id is the empty string. */
  readonly root: State;
  readonly edges: readonly Edge[];
}

export interface State {
  /** The dotted path, such as `cleanup.killing`. */
  readonly id: string;
  readonly name: string;
  readonly description: string | undefined;
  readonly isFinal: boolean;
  /** The id of the child that is entered first. */
  readonly initial: string | undefined;
  /** What it does by itself, such as `entry / settle`. */
  readonly effects: readonly string[];
  /** The events that it handles without being left. */
  readonly reactions: readonly Trigger[];
  readonly children: readonly State[];
}

/** Every transition from one state to another, as one arrow. */
export interface Edge {
  readonly id: string;
  readonly source: string;
  readonly target: string;
  /** The innermost state that `target` starts in. */
  readonly landing: string;
  readonly triggers: readonly Trigger[];
  readonly isHappy: boolean;
}

export interface Trigger {
  /** XState's event type, which is empty for an eventless transition. */
  readonly event: string;
  /** The event or delay for people, with its guard. */
  readonly label: string;
  readonly hasCondition: boolean;
  readonly actions: readonly string[];
  /** The error message that it gives a task, where the chart itself decides that. */
  readonly faultMessage: string | undefined;
}
