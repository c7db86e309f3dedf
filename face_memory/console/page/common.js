// What both halves of the page use. Text only ever enters the page as text nodes and properties, never as HTML.

export const $ = (id) => document.getElementById(id);

export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const quiet = (text) => el("small", { className: "quiet" }, text);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

const dates = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
export const when = (seconds) => dates.format(seconds * 1000);

// GETs, or POSTs if there are fields. A refusal is thrown, with its `code`.
export async function call(path, fields) {
  const body = fields && new FormData();
  for (const [name, values] of Object.entries(fields ?? {})) {
    for (const value of [values].flat()) body.append(name, value);
  }
  const options = fields && { method: "POST", body, headers: { "X-Console": "1" }, referrerPolicy: "same-origin" };
  const reply = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The console does not answer.");
  });
  if (reply.ok) return reply.json();
  const json = reply.headers.get("Content-Type")?.includes("json");
  const refusal = json ? await reply.json() : { error: await reply.text() };
  throw Object.assign(new Error(refusal.error), { code: refusal.code });
}

let messageTimer;
export function tell(text, bad = false) {
  const box = Object.assign($("message"), { textContent: text, className: bad ? "bad" : "", hidden: false });
  box.onclick = () => (box.hidden = true);
  clearTimeout(messageTimer);
  messageTimer = setTimeout(box.onclick, bad ? 20000 : 4000);
}

// Resolves to the label of the chosen answer, or to "" if cancelled.
export function ask(question, answers, ...extras) {
  const dialog = $("question");
  const buttons = answers.map((label) => el("button", { value: label, className: "main" }, label));
  const cancel = el("button", { type: "button", onclick: () => dialog.close("") }, "Cancel");
  const row = el("div", { className: "row" }, cancel, ...buttons);
  dialog.replaceChildren(el("form", { method: "dialog" }, el("p", {}, question), ...extras, row));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

// Enrolls, and if the memory doubts the face, lets the operator make a namesake or insist.
export async function enrollOrAsk(enroll, insist, alsoDoubts = []) {
  try {
    return await enroll({});
  } catch (error) {
    const namesake = error.code === "different_person";
    if (!namesake && !["already_enrolled", ...alsoDoubts].includes(error.code)) throw error;
    const doubt = error.message.split("; use ")[0];
    const answers = [...(namesake ? ["Someone else with that name"] : []), "Enroll anyway"];
    const answer = await ask(`${doubt[0].toUpperCase()}${doubt.slice(1)}.`, answers);
    return answer && (answer === "Enroll anyway" ? insist(error.code) : enroll({ new_person: true }));
  }
}

// An event handler that makes one change, shows the text that it returns or its refusal, and refreshes the page.
export function action(change) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    control.disabled = true;
    try {
      const text = await change();
      if (text) tell(text);
    } catch (error) {
      tell(error.message, true);
    }
    control.disabled = false;
    document.dispatchEvent(new Event("changed"));
  };
}

// Runs `refresh` at intervals while the page shows, and at once after a change; never twice at a time.
export async function poll(refresh, milliseconds) {
  let again, wake;
  for (const name of ["changed", "visibilitychange"]) {
    document.addEventListener(name, () => {
      again = true;
      wake?.();
    });
  }
  for (;;) {
    again = false;
    if (!document.hidden) await refresh();
    if (!again) await new Promise((resolve) => setTimeout((wake = resolve), milliseconds));
  }
}
