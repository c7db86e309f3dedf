// One person: their clusters of views, and what can be done to them.

import { action, ask, call, count, el, quiet, when } from "./common.js";

export const thumbnail = (view) => el("img", { loading: "lazy", src: `api/views/${view}.jpg`, alt: "" });

const button = (label, change, className = "") => el("button", { className, onclick: action(change) }, label);

function viewFigure(view) {
  const drop = async () => {
    if (!(await ask("Erase this view?", ["Erase"], thumbnail(view.id)))) return;
    await call(`views/${view.id}/drop`, {});
    return "Erased the view.";
  };
  const cross = button("×", drop, "drop changes");
  cross.title = cross.ariaLabel = "Erase this view";
  const caption = el("figcaption", {}, el("span", { className: view.origin }, view.origin), quiet(when(view.created)));
  return el("figure", {}, thumbnail(view.id), cross, caption);
}

function clusterBox(cluster) {
  const use = quiet(`Matched in ${cluster.matches} of ${count(cluster.visits, "visit")}`);
  return el("div", { className: "cluster" }, use, el("div", { className: "row" }, ...cluster.views.map(viewFigure)));
}

// `everyone` gives the people as they are at the time of a click.
export function personPanel(person, everyone) {
  const send = (verb, fields = {}) => call(`people/${person.id}/${verb}`, fields);
  const erased = (reply) => `Erased ${count(reply.dropped, "learned view")}.`;
  const learned = person.clusters.flatMap((cluster) => cluster.views).filter((view) => view.origin === "learned");

  async function rename() {
    const input = el("input", { value: person.name, ariaLabel: "New name", required: true });
    if (!(await ask("The new name:", ["Rename"], input))) return;
    return `Renamed to ${(await send("rename", { name: input.value })).name}.`;
  }
  async function merge() {
    const others = everyone().filter((other) => other.id !== person.id);
    const options = others.map((other) => new Option(`${other.name} (${other.id})`, other.id));
    const select = el("select", { ariaLabel: "Merge into", required: true }, new Option("Choose…", ""), ...options);
    if (!(await ask(`Give all views of ${person.name} to this person? It cannot be undone.`, ["Merge"], select))) return;
    const kept = await send("merge", { target: select.value });
    location.hash = kept.id;
    return `Merged into ${kept.name}.`;
  }
  async function reset() {
    if (await ask(`Erase all that was learned of ${person.name}?`, ["Erase"])) return erased(await send("reset"));
  }
  async function forget() {
    if (await ask(`Forget ${person.name}, for good?`, ["Forget"])) return `Forgot ${(await send("forget")).name}.`;
  }
  function visitRow(visit) {
    const views = learned.filter((view) => view.visit === visit);
    const faces = () => el("div", { className: "strip" }, ...views.map((view) => thumbnail(view.id)));
    const undo = async () =>
      (await ask("Erase what this visit taught?", ["Erase"], faces())) && erased(await send("undo", { visit }));
    const note = quiet(`${when(views[0].created)}, ${count(views.length, "view")}`);
    return el("div", { className: "lesson row" }, faces(), note, button("Undo", undo, "undo changes"));
  }

  const visits = new Set(learned.sort((a, b) => b.created - a.created).map((view) => view.visit));
  const seen = person.seen === null ? "not seen yet" : `last seen ${when(person.seen)}`;
  const facts = [`${count(person.views, "view")} in ${count(person.clusters.length, "cluster")}`, seen];
  return el(
    "div",
    {},
    el("a", { href: "#", className: "back" }, "‹ Everyone"),
    el("h2", { dir: "auto" }, person.name),
    quiet([...facts, ...(person.learn ? [] : ["learning is off"]), person.id].join(" · ")),
    el(
      "div",
      { className: "row changes actions" },
      button("Rename", rename),
      button("Merge", merge),
      learned.length && button("Back to enrolled views", reset),
      button("Forget", forget, "danger"),
    ),
    el("div", { className: "row" }, ...person.clusters.map(clusterBox)),
    visits.size && el("h3", {}, "Visits that taught"),
    ...[...visits].map(visitRow),
  );
}
