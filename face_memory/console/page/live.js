// Who is in view and who just was. A card stays for as long as its track does, so that typing is never disturbed.

import { $, action, call, el, enrollOrAsk, poll, quiet } from "./common.js";

const POOR_FACE = ["too_far", "cut_off", "too_dark", "turned_away", "blurred"];
const cards = new Map(); // by key
const times = new Intl.DateTimeFormat([], { timeStyle: "medium" });

function makeCard(track) {
  const send = (service, fields) => call(`tracks/${track}/${service}`, fields);
  const input = el("input", { ariaLabel: "Name", required: true, autocomplete: "off" });
  input.setAttribute("list", "names");
  const name = async () => {
    const fields = { name: input.value };
    const correct = (force = false) => send("correct", { ...fields, force });
    const enroll = (options) => send("enroll", { ...fields, ...options });
    const first = (options) => (card.visit.name && !options.new_person ? correct() : enroll(options));
    // `correct` takes a poor face without force, so insisting on one does not also insist on whose it is.
    const done = await enrollOrAsk(first, (doubt) => correct(!POOR_FACE.includes(doubt)), POOR_FACE);
    if (done) input.value = "";
    input.blur();
    return done?.message;
  };
  const deny = async () => (await send("correct", { name: "" })).message;
  const card = {
    input,
    face: el("img", { alt: "Face" }),
    name: el("strong", { dir: "auto" }),
    note: quiet(""),
    submit: el("button", { className: "main" }),
    deny: el("button", { type: "button", className: "deny", onclick: action(deny) }, "Wrong: a stranger"),
  };
  const form = el("form", { className: "row changes", onsubmit: action(name) }, input, card.submit, card.deny);
  card.element = el("article", {}, card.face, el("div", {}, card.name, card.note, form));
  return card;
}

function show(card, visit) {
  card.visit = visit;
  if (visit.face) card.face.src = `data:image/jpeg;base64,${visit.face}`;
  const [verb, time] = visit.left === null ? ["In view since", visit.arrived] : ["Left at", visit.left];
  card.element.className = `visit ${visit.left === null ? "here" : "gone"} ${visit.name ? "known" : "stranger"}`;
  card.name.textContent = visit.name || "Stranger";
  card.note.textContent = `${verb} ${times.format(time * 1000)}`;
  card.note.title = visit.camera;
  card.input.placeholder = visit.name ? "Right name" : "Their name";
  card.submit.textContent = visit.name ? "Fix" : "Name";
  card.deny.hidden = !visit.name;
}

async function refresh() {
  const ended = [...cards].filter(([, card]) => card.visit.left !== null).map(([key]) => ["pictured", key]);
  const reply = await call(`visits?${new URLSearchParams(ended)}`).catch((error) => ({ unavailable: error.message }));
  const visits = new Map((reply.visits ?? []).reverse().map((visit) => [visit.key, visit]));
  for (const [key, card] of cards) {
    if (!visits.has(key) && card.input !== document.activeElement) {
      card.element.remove();
      cards.delete(key);
    }
  }
  for (const [key, visit] of visits) {
    if (!cards.has(key)) $("visits").prepend(cards.set(key, makeCard(visit.track)).get(key).element);
    show(cards.get(key), visit);
  }
  const note = reply.unavailable ? `No live view: ${reply.unavailable}` : visits.size ? "" : "Nobody is in view.";
  Object.assign($("live-note"), { textContent: note, hidden: !note });
}

poll(refresh, 1000);
