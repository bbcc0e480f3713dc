// cos for Pi, written by `cos install pi`.
// It forwards events to `cos hook pi`, which makes every decision.
import { execFile } from "node:child_process";

const COS = "cos";
const LOADED = Symbol.for("cos.extension");

function textOf(content) {
  if (typeof content === "string") return content;
  return (content ?? []).map((part) => part.text ?? "").join("\n");
}

// A handler that throws would block the tool, so every failure becomes an answer.
function ask(payload) {
  const options = { cwd: payload.cwd, maxBuffer: Infinity, timeout: 60_000 };
  return new Promise((resolve) => {
    const child = execFile(COS, ["hook", "pi"], options, (error, printed) => {
      try {
        if (error) throw error;
        resolve(JSON.parse(printed || "{}"));
      } catch (failure) {
        resolve(gateOff(payload.hook_event_name, failure));
      }
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

function gateOff(eventName, failure) {
  if (eventName !== "UserPromptSubmit") return {}; // Once for each prompt is enough.
  const why = failure.code ?? failure.name;
  const text = `cos: the gate is off, because the cos command did not run (${why}).`;
  return { notice: text, context: text };
}

const message = (content) => ({ customType: "cos", content, display: false });

export default function (pi) {
  if (globalThis[LOADED]) return; // Installed both for the user and for the project.
  globalThis[LOADED] = true;
  let owed = []; // Text for the model's next request.
  const results = [];
  let note = ""; // Set by self_compact, until the turn ends.
  let shown = null; // The deliveries in the last request.
  let run = "";
  let cached = 0;
  let hasStopped = false; // The hook has heard of the end of this run.
  let systemPrompt = ""; // That of the last request. It holds the agent files that Pi loads.

  async function hook(ctx, name, fields = {}) {
    const usage = ctx.getContextUsage();
    const reply = await ask({
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      mode: ctx.mode,
      run,
      system_prompt: systemPrompt || ctx.getSystemPrompt(),
      has_shell: pi.getActiveTools().includes("bash"),
      can_compact: pi.getActiveTools().includes("self_compact"),
      transcript_path: ctx.sessionManager.getSessionFile(),
      usage: { tokens: usage?.tokens, cached, window: usage?.contextWindow },
      ...fields,
    });
    if (reply.context && !owed.includes(reply.context)) owed.push(reply.context);
    if (reply.notice && ctx.hasUI) ctx.ui.notify(reply.notice, "info");
    if (reply.notice && !ctx.hasUI) console.error(reply.notice);
    if (reply.status) ctx.ui.setWidget("cos", [reply.status], { placement: "belowEditor" });
    return reply;
  }

  const take = () => owed.splice(0).join("\n\n");
  const restart = async (ctx, source) => {
    owed = [];
    cached = 0;
    systemPrompt = "";
    const usage = { window: ctx.getContextUsage()?.contextWindow }; // The token count is stale.
    await hook(ctx, "SessionStart", { source, usage });
  };
  const restore = async (ctx, source) => {
    await restart(ctx, source);
    if (owed.length) pi.sendMessage(message(take()), { deliverAs: "steer" });
  };

  pi.on("session_start", (event, ctx) => {
    if (event.reason === "fork") return restart(ctx, "fork");
    const begun = ctx.sessionManager.getBranch().some((entry) => entry.message?.role === "user");
    return restart(ctx, begun ? "resume" : "startup");
  });
  pi.on("session_compact", (_event, ctx) => restore(ctx, "compact"));
  pi.on("session_tree", (_event, ctx) => restore(ctx, "rewind"));
  pi.on("session_shutdown", async (_event, ctx) => {
    globalThis[LOADED] = false;
    await hook(ctx, "SessionEnd");
  });
  pi.on("input", async (event, ctx) => {
    if (!event.streamingBehavior) run = String(Date.now());
    await hook(ctx, "UserPromptSubmit", { prompt: event.text, source: event.source });
  });
  pi.on("before_agent_start", () => (owed.length ? { message: message(take()) } : undefined));
  pi.on("context", async ({ messages }, ctx) => {
    systemPrompt = ctx.getSystemPrompt();
    const ours = messages.filter((one) => one.customType === "cos");
    const texts = ours.map((one) => textOf(one.content));
    const deliveries = texts.flatMap((text) => text.match(/^COS_DELIVERY .*/gm) ?? []).join();
    if (deliveries !== shown) await hook(ctx, "Request", { texts });
    shown = deliveries;
  });
  pi.on("tool_call", async (event, ctx) => {
    const { denial } = await hook(ctx, "PreToolUse", {
      tool_name: event.toolName,
      tool_input: event.input,
      tool_use_id: event.toolCallId,
    });
    if (denial) return { block: true, reason: denial };
  });
  pi.on("tool_result", (event) => {
    const command = event.toolName === "bash" ? event.input.command : "";
    const file = event.toolName === "read" ? event.input.path : "";
    const output = command && textOf(event.content);
    results.push({ id: event.toolCallId, command, file, output, has_succeeded: !event.isError });
  });
  // The model has no more to do. Only here can it still be sent back, and not at `agent_end`.
  async function endTurn(event, ctx) {
    if (event.message.stopReason !== "stop") return;
    const { denial } = await hook(ctx, "Stop");
    hasStopped = !denial;
    if (!denial) return;
    const entries = [...event.entries, { type: "custom_message", ...message(denial) }];
    return { entries, continue: true };
  }
  pi.on("turn_end", async (event, ctx) => {
    cached = event.message.usage?.cacheRead ?? 0;
    if (!event.toolResults.length) return endTurn(event, ctx);
    const reported = results.splice(0).filter((one) => !note || one.command);
    await hook(ctx, "Results", { results: reported });
    const entries = [...event.entries];
    if (note) {
      entries.push({ type: "compaction", summary: note, firstKeptEntryId: null });
      note = "";
      await restart(ctx, "compact");
    }
    if (owed.length) entries.push({ type: "custom_message", ...message(take()) });
    if (entries.some((entry) => entry.type === "compaction")) return { entries, continue: true };
    return { entries };
  });
  pi.on("agent_end", async (_event, ctx) => {
    if (!hasStopped) await hook(ctx, "Stop", { is_interrupted: true });
    hasStopped = false;
  });

  pi.registerTool({
    name: "self_compact",
    label: "Self-compact",
    description:
      "Replace this conversation with a note to yourself, and go on working. " +
      "Your rules, your target, the state and the user's messages return by themselves.",
    parameters: {
      type: "object",
      properties: {
        note: { type: "string", description: "What is done, what is next, and what you learned." },
      },
      required: ["note"],
    },
    async execute(_id, input) {
      note = input.note.trim() || "No note was left.";
      return { content: [{ type: "text", text: "Compacting." }], details: {} };
    },
  });
  pi.registerCommand("cos", {
    description: "Show the gate, the target and the context thresholds",
    handler: async (_words, ctx) => void (await hook(ctx, "Inquiry", { compact: false })),
  });
  pi.registerCommand("cos-compact", {
    description: "Have the agent write a note to itself and compact now",
    handler: async (_words, ctx) => {
      await hook(ctx, "Inquiry", { compact: true });
      const request = message(take() || "Call self_compact now.");
      pi.sendMessage(request, { deliverAs: "steer", triggerTurn: true });
    },
  });
}
