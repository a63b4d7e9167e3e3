import { keymap } from "@codemirror/view";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useKept } from "../shell/kept.js";
import type { ViewProps } from "../shell/opening.js";
import { Alert } from "../ui/alert.js";
import { CodeEditor } from "../ui/code-editor.js";
import { JobStatus } from "../ui/job-status.js";
import { Notice } from "../ui/notice.js";
import { Card, SelectField } from "../ui/parts.js";
import { SetAside } from "../ui/set-aside.js";
import { useJob } from "../worker/use-job.js";
import { CounterexampleCard } from "./counterexample.js";
import { countRareOptions, RareFields, UsualFields } from "./option-fields.js";
import { FIRST_OPTIONS } from "./options.js";
import { Passed } from "./passed.js";
import type { Verdict } from "./run-properties.js";
import { STARTERS } from "./starters.js";
import { useAllocatorCode } from "./use-allocator-code.js";

const STARTER_CHOICES = STARTERS.map(({ id, title }) => [id, title] as const);

export function PropertyView({ open }: ViewProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  const job = useJob();
  const code = useAllocatorCode();
  const [options, setOptions] = useKept("properties.options", FIRST_OPTIONS);
  const [showsRare, setShowsRare] = useState(false);
  const [last, setLast] = useState<{ text: string; options: unknown; verdict: Verdict | { is: "stopped" } }>();

  const run = async (): Promise<void> => {
    // A new worker each time, so that nothing is left of what the last code did to its globals.
    job.stop();
    setLast(undefined);
    code.mark(undefined);
    const { doc } = code.editor.current!.state;
    const text = doc.toString();
    const verdict = await job.run<Verdict>("Running the properties", (tasks) => tasks.runProperties(text, options));
    if (!verdict) return;
    setLast({ text, options, verdict });
    const fault = verdict.is === "failed" ? verdict.failure : verdict.is === "bad-code" && verdict;
    if (fault && doc === code.editor.current!.state.doc) code.mark(fault.line, fault.message);
  };
  // The user's own code waits for Run after a reload: it may be what brought the tab down.
  useEffect(() => void (code.starter && run()), []);
  useEffect(job.dismiss, [code.text, options]);
  useEffect(() => code.mark(undefined), [code.text]);

  const startFrom = async (id: string): Promise<void> => {
    if (await code.startFrom(STARTERS.find((each) => each.id === id)!)) await run();
  };
  const stop = (): void => {
    job.stop();
    setLast({ text: code.text, options, verdict: { is: "stopped" } });
  };
  const openPlan = (text: string): void =>
    open({ kind: "plan", name: "race.jsonl", files: [new File([text], "race.jsonl")] });
  const extensions = () => [
    code.extensions(),
    keymap.of([{ key: "Mod-Enter", run: () => (form.current!.requestSubmit(), true) }]),
  ];

  const editorTools = (
    <>
      <span class="muted run-hint">Ctrl+Enter runs it</span>
      <button type="button" class="run-again" onClick={() => (form.current!.scrollIntoView(), void run())}>
        Run this code
      </button>
    </>
  );
  const fields = { options, onChange: (some: object) => setOptions((old) => ({ ...old, ...some })) };
  const rareCount = countRareOptions(options);
  const verdict = last?.verdict;
  const isStale = last && (last.text !== code.text || last.options !== options);
  const hasResult = verdict?.is === "passed" || verdict?.is === "failed";
  return (
    <div class="stack fills-window">
      <form class="toolbar" ref={form} onSubmit={(event) => (event.preventDefault(), void run())}>
        <SelectField
          label="Start from"
          class="wide"
          value={code.starter?.id ?? ""}
          choices={code.starter ? STARTER_CHOICES : [["", "Your own code"], ...STARTER_CHOICES]}
          onChange={(id) => void startFrom(id)}
        />
        <UsualFields {...fields} />
        <button type="submit" class="primary">
          Run
        </button>
        <button type="button" aria-expanded={showsRare} onClick={() => setShowsRare(!showsRare)}>
          More options{rareCount > 0 && ` (${rareCount} set)`}
        </button>
        {showsRare && <RareFields {...fields} />}
      </form>
      {!code.isKept && <Notice tone="warn">This browser refuses to keep your code. Copy it before you leave.</Notice>}
      {code.aside.map((text) => (
        <SetAside
          name="allocator"
          lines={text.split("\n").length}
          onBack={() => code.goBackTo(text)}
          onDiscard={() => code.discard(text)}
        />
      ))}
      <div class="columns">
        <Card title="allocator.js" tools={editorTools}>
          <CodeEditor label="Allocator" initialText={code.text} extensions={extensions} editor={code.editor} />
        </Card>
        <div class="stack outcome">
          <JobStatus job={job} onStop={stop} />
          {verdict?.is === "stopped" && <Notice tone="info">Stopped, with no verdict.</Notice>}
          {!job.progress && !hasResult && verdict?.is !== "stopped" && (
            <p class="muted">No result yet. Run checks the allocator on random workloads.</p>
          )}
          {verdict?.is === "bad-code" && last!.text === code.text && (
            <Alert onClose={() => setLast(undefined)}>
              allocator.js{verdict.line !== undefined && `:${verdict.line}`}: {verdict.message}
            </Alert>
          )}
          {hasResult && isStale && <Notice tone="warn">This result is from before your last change. Run again.</Notice>}
          {verdict?.is === "passed" && <Passed summary={verdict.summary} />}
          {verdict?.is === "failed" && <CounterexampleCard failure={verdict.failure} onOpenPlan={openPlan} />}
        </div>
      </div>
    </div>
  );
}
