// cos for OpenCode, written by `cos install opencode`.
// It forwards events to `cos hook opencode`, which makes every decision.
import { execFile, spawnSync } from "node:child_process";

const COS = "cos";
const SERVED = Symbol.for("cos.folders");
const TIMEOUT = 60_000;
const READING_TOOLS = [
  ...["read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "codesearch"],
  ...["task", "skill", "question", "todowrite", "todoread", "plan_enter", "plan_exit"],
];
const CLOSINGS = ["permission.replied", "question.replied", "question.rejected"];
const INSTRUCTIONS = "Instructions from: ";
// Nobody can reply to `opencode run`, unless it is asked to stay.
const IS_ATTENDED =
  !process.argv.includes("run") || process.argv.some((word) => /^(-i|--interactive)$/.test(word));

// A handler that throws would deny the call or end the run, so every failure becomes an answer.
function replyOf(payload, error, printed) {
  try {
    if (error) throw error;
    return JSON.parse(printed || "{}");
  } catch (failure) {
    if (payload.hook_event_name !== "UserPromptSubmit") return {}; // Once for each prompt.
    const why = failure.code ?? failure.name;
    const text = `cos: the gate is off, because the cos command did not run (${why}).`;
    return { notice: text, context: text };
  }
}

function ask(payload) {
  const options = { cwd: payload.cwd, maxBuffer: Infinity, timeout: TIMEOUT };
  return new Promise((resolve) => {
    const child = execFile(COS, ["hook", "opencode"], options, (error, printed) =>
      resolve(replyOf(payload, error, printed)),
    );
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

function askAndBlock(payload) {
  const options = { cwd: payload.cwd, timeout: TIMEOUT, encoding: "utf8" };
  const done = spawnSync(COS, ["hook", "opencode"], { ...options, input: JSON.stringify(payload) });
  return replyOf(payload, done.error, done.stdout);
}

// A fault in the plugin must neither deny a call nor end the run.
function guarded(handler) {
  return async (...given) => {
    try {
      return await handler(...given);
    } catch (error) {
      console.error(`cos: the gate is off: its plugin failed (${error})`);
      return undefined;
    }
  };
}

function newAgent(id, session) {
  return {
    id,
    session, // That of the main agent.
    owed: [], // Text for the next request.
    placed: [], // Text that stands in every request, each with the id of the message above it.
    calls: 0, // Since the last request.
    results: [],
    said: [], // In this turn.
    turn: "",
    isRunning: false,
    isSentBack: false,
    isSummarizing: false, // The next list of messages is for a compaction.
    isInASummary: false, // The running request is.
    summary: undefined, // The id of the last compaction's.
    coming: [], // The messages of the request that is being put together.
    system: [],
    instructions: "", // The agent files that the client has put into the last request.
    shown: "", // The deliveries in it.
    usage: { tokens: 0, cached: 0, window: 0 },
    settings: {}, // The agent and the model of its last prompt.
    dialogs: new Map(), // Those that wait for the person, by their ids.
    telling: Promise.resolve(), // The last hook about them.
  };
}

function asMessage({ text }, number, user) {
  const id = `${user.id}_cos${number}`;
  const part = {
    id,
    sessionID: user.sessionID,
    messageID: id,
    type: "text",
    synthetic: true,
    text,
  };
  return { info: { ...user, id }, parts: [part], isFromCos: true };
}

function instructionsIn(messages, system) {
  const found = system.map((text) => text.slice(Math.max(text.indexOf(INSTRUCTIONS), 0)));
  for (const part of messages.flatMap((message) => message.parts)) {
    const output = part.tool === "read" && !part.state.time?.compacted && part.state.output;
    const start = output ? output.indexOf(`<system-reminder>\n${INSTRUCTIONS}`) : -1;
    if (start >= 0) found.push(output.slice(start));
  }
  return found.join("\n");
}

function resultOf({ tool, callID, args }, output) {
  const result = { call: callID, command: "", output: "" };
  if (tool === "read") return { ...result, file: args.filePath };
  if (tool !== "bash") return result;
  const has_succeeded = output.metadata?.exit === 0;
  return { ...result, command: args.command, output: output.output, has_succeeded };
}

export const Cos = async ({ client, directory }) => {
  globalThis[SERVED] ??= new Set();
  if (globalThis[SERVED].has(directory)) return {}; // Installed for the user and for the project.
  globalThis[SERVED].add(directory);
  const loadedAt = Date.now();
  const meetings = new Map(); // By id, the promise of each agent.
  const agents = new Map();
  const sendingBack = new Set();

  function payloadOf(agent, name, fields) {
    return {
      hook_event_name: name,
      session_id: agent.session,
      agent_id: agent.id,
      cwd: directory,
      turn: agent.turn,
      attended: IS_ATTENDED,
      instructions: agent.instructions,
      usage: agent.usage,
      ...fields,
    };
  }

  function heed(agent, reply) {
    if (reply.context && !agent.owed.includes(reply.context)) agent.owed.push(reply.context);
    if (reply.notice && !IS_ATTENDED) console.error(reply.notice);
    if (reply.notice && IS_ATTENDED) {
      client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
    }
    return reply;
  }

  const hook = async (agent, name, fields) =>
    heed(agent, await ask(payloadOf(agent, name, fields)));

  // What cos adds is in no history, so a session from before this process has lost it all.
  async function meet(id) {
    const { data: info } = await client.session.get({ path: { id } });
    const parent = info.parentID && (await agentOf(info.parentID));
    const agent = newAgent(id, parent ? parent.session : id);
    agents.set(id, agent);
    let source = parent ? "subagent" : "startup";
    if (info.time.created < loadedAt) source = "rewind";
    await hook(agent, "SessionStart", { source });
    return agent;
  }

  function agentOf(id) {
    if (!meetings.has(id)) meetings.set(id, meet(id));
    return meetings.get(id);
  }

  async function noticeALoss(agent, messages) {
    const summary = messages.findLast(({ info }) => info.summary === true)?.info.id ?? "";
    const ids = new Set(messages.map(({ info }) => info.id));
    const isCompacted = summary && agent.summary !== undefined && summary !== agent.summary;
    agent.summary = summary;
    if (!isCompacted && agent.placed.every(({ after }) => ids.has(after))) return;
    Object.assign(agent, { owed: [], placed: [], shown: "" });
    agent.usage = { ...agent.usage, tokens: 0, cached: 0 };
    await hook(agent, "SessionStart", { source: isCompacted ? "compact" : "rewind" });
  }

  async function beforeRequest(messages) {
    const agent = await agentOf(messages[0].info.sessionID);
    if (agent.calls) await hook(agent, "Results", { results: agent.results.splice(0) });
    agent.calls = 0;
    if (agent.isSummarizing) {
      agent.isSummarizing = false;
      agent.summary ??= "";
      return;
    }
    await noticeALoss(agent, messages);
    const after = messages.at(-1).info.id;
    if (agent.owed.length) agent.placed.push({ after, text: agent.owed.splice(0).join("\n\n") });
    // Each text keeps its place from request to request, so that the provider's cache holds.
    const user = messages.findLast(({ info }) => info.role === "user").info;
    for (const [number, one] of [...agent.placed.entries()].reverse()) {
      const position = messages.findIndex(({ info }) => info.id === one.after);
      messages.splice(position + 1, 0, asMessage(one, number, user));
    }
    agent.coming = messages;
  }

  // By now all plugins have made their changes.
  async function atRequest({ sessionID, agent: name, model }) {
    if (name === "title" || name === "compaction") return;
    const agent = await agentOf(sessionID);
    agent.usage.window = model.limit?.input || model.limit?.context || 0;
    agent.instructions = instructionsIn(agent.coming, agent.system);
    const ours = agent.coming.filter((message) => message.isFromCos);
    const texts = ours.flatMap(({ parts }) => parts.map((part) => part.text));
    const shown = texts.flatMap((text) => text.match(/^COS_DELIVERY .*/gm) ?? []).join();
    if (shown !== agent.shown) await hook(agent, "Request", { texts });
    agent.shown = shown;
  }

  function stopFields(agent, isInterrupted) {
    agent.isRunning = false;
    return { message: agent.said.splice(0).join("\n"), is_interrupted: isInterrupted };
  }

  // The client does not wait for this handler, and ends the run unless a message has come by then.
  // So the hook blocks it.
  function endTurn(agent) {
    const stop = payloadOf(agent, "Stop", stopFields(agent, false));
    const { denial } = heed(agent, askAndBlock(stop));
    if (denial) sendingBack.add(guarded(sendBack)(agent, denial));
  }

  async function sendBack(agent, text) {
    const body = { ...agent.settings, parts: [{ type: "text", text, synthetic: true }] };
    agent.isRunning = true;
    agent.isSentBack = true;
    const { data } = await client.session.prompt({ path: { id: agent.id }, body });
    agent.isSentBack = false;
    // If the run had ended all the same, no event tells of the end of this turn.
    if (agent.isRunning && data?.info.finish === "stop") endTurn(agent);
  }

  // One hook waits for the other, or a quick answer could be noted before its question.
  function tellOfDialogs(agent) {
    const [shown] = agent.dialogs.values();
    agent.telling = agent.telling.then(() => hook(agent, "Dialog", { shown }));
  }

  function followDialogs(agent, type, { id, requestID, permission }) {
    if (type === "permission.asked") {
      agent.dialogs.set(id, { kind: "permission", tool: permission });
    } else if (type === "question.asked") {
      agent.dialogs.set(id, { kind: "question" });
    } else if (CLOSINGS.includes(type)) {
      agent.dialogs.delete(requestID);
    } else if (type === "session.idle" && agent.dialogs.size) {
      agent.dialogs.clear(); // The turn was interrupted.
    } else {
      return;
    }
    tellOfDialogs(agent);
  }

  async function onEvent({ type, properties }) {
    const part = properties.part;
    const agent = agents.get(part?.sessionID ?? properties.sessionID);
    if (!agent) return;
    if (IS_ATTENDED) followDialogs(agent, type, properties);
    if (type === "message.part.updated" && part.type === "step-finish" && !agent.isInASummary) {
      const { input, output, cache } = part.tokens;
      const tokens = input + output + cache.read + cache.write;
      agent.usage = { ...agent.usage, tokens, cached: cache.read };
      if (part.reason === "stop" && !agent.calls && agent.isRunning) endTurn(agent);
    } else if (type === "session.idle" && agent.isRunning && !agent.isSentBack) {
      await hook(agent, "Stop", stopFields(agent, true));
    }
  }

  async function onPrompt({ sessionID }, { message, parts }) {
    const agent = await agentOf(sessionID);
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    if (!agent.isRunning) agent.turn = message.id;
    agent.isRunning = true;
    agent.settings = { agent: message.agent, model: message.model };
    const prompt = typed.map((part) => part.text).join("\n");
    if (agent.isSentBack && !typed.length) return; // Any delay could lose the race with the run's end.
    const is_human = typed.length > 0 && agent.id === agent.session;
    await hook(agent, "UserPromptSubmit", { prompt, is_human });
  }

  async function denialOf({ tool, sessionID, callID }, { args }) {
    const agent = await agentOf(sessionID);
    agent.calls += 1;
    if (READING_TOOLS.includes(tool)) return undefined;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
    return (await hook(agent, "PreToolUse", call)).denial;
  }

  const ofAgent = (handler) =>
    guarded(async (input, output) => {
      if (input.sessionID) handler(await agentOf(input.sessionID), input, output);
    });

  return {
    event: guarded(({ event }) => onEvent(event)),
    "chat.message": guarded(onPrompt),
    "experimental.chat.messages.transform": guarded((_, { messages }) => beforeRequest(messages)),
    "experimental.chat.system.transform": ofAgent((agent, _, { system }) => {
      // The request for a title may come in between.
      if (!system[0].includes("title generator")) agent.system = system;
    }),
    "chat.params": guarded(async (input) => {
      if (input.agent !== "title") {
        (await agentOf(input.sessionID)).isInASummary = input.agent === "compaction";
      }
      await atRequest(input);
    }),
    "experimental.session.compacting": ofAgent((agent) => {
      agent.isSummarizing = true;
    }),
    "experimental.text.complete": ofAgent((agent, _, { text }) => agent.said.push(text)),
    "tool.execute.before": async (input, output) => {
      const denial = await guarded(denialOf)(input, output);
      if (denial) throw new Error(denial);
    },
    "tool.execute.after": ofAgent((agent, input, output) => {
      agent.results.push(resultOf(input, output));
    }),
    "shell.env": ofAgent((agent, _, { env }) => {
      env.COS_OPENCODE_SESSION = agent.session;
      env.COS_OPENCODE_AGENT = agent.id;
    }),
    dispose: guarded(async () => {
      for (const sent of sendingBack) await sent;
      globalThis[SERVED].delete(directory);
      for (const agent of agents.values()) {
        if (agent.id === agent.session) await hook(agent, "SessionEnd");
      }
    }),
  };
};
