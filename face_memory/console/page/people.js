// The list of people, and enrolling from photos. Only a page of the list is ever in the document.

import { $, action, call, count, el, enrollOrAsk, poll, quiet, tell } from "./common.js";
import { personPanel, thumbnail } from "./person.js";

const PAGE = 30;
let people = [];
let limit = PAGE;
let uploadBytes = Infinity;

const chosen = () => location.hash.slice(1);
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

// Rebuilding a part loses its focus and loads its pictures again, so it is done only when its data changes.
const drawn = new Map();
function draw(id, data, children) {
  const key = JSON.stringify(data);
  if (drawn.get(id) !== key) $(id).replaceChildren(...children());
  drawn.set(id, key);
}

function personLink({ id, name, views, portrait }) {
  const text = el("div", {}, el("strong", { dir: "auto" }, name), quiet(count(views, "view")));
  return el("a", { href: `#${id}` }, portrait && thumbnail(portrait), text);
}

function drawList() {
  const wanted = plain($("search").value);
  const found = people.filter((person) => plain(person.name).includes(wanted) || person.id === wanted);
  const page = found.slice(0, limit).map(({ seen, ...shown }) => shown);
  const nobody = people.length ? "No name matches." : "Nobody is enrolled yet.";
  draw("people", [page, nobody], () => (page.length ? page.map(personLink) : [quiet(nobody)]));
  for (const link of $("people").children) link.classList.toggle("chosen", link.hash === location.hash);
  $("more").hidden = found.length <= limit;
  $("count").textContent = people.length;
}

async function drawPerson() {
  const id = chosen();
  const person = people.some((each) => each.id === id) && (await call(`people/${id}`));
  if (id !== chosen()) return;
  const hint = quiet("Choose someone to see what the robot remembers of them.");
  draw("person", person, () => [person ? personPanel(person, () => people) : hint]);
  document.body.classList.toggle("showing-person", Boolean(person));
}

async function refresh() {
  try {
    const reply = await call("people");
    ({ people, upload_bytes: uploadBytes } = reply);
    document.body.classList.toggle("read-only", reply.read_only);
    const names = people.map((person) => person.name);
    draw("names", names, () => [...new Set(names)].map((name) => new Option(name)));
    drawList();
    await drawPerson();
    $("status").textContent = reply.read_only ? "Read-only" : "";
  } catch (error) {
    $("status").textContent = error.message;
  }
}

$("enroll").onsubmit = action(async () => {
  const { name, photos } = $("enroll").elements;
  const fields = { name: name.value, photos: [...photos.files] };
  if (fields.photos.reduce((sum, file) => sum + file.size + 1000, 0) > uploadBytes) {
    throw new Error(`An upload may hold ${uploadBytes / 1e6} MB. Choose fewer photos.`);
  }
  const enroll = (options) => call("enroll", { ...fields, ...options });
  const done = await enrollOrAsk(enroll, () => enroll({ force: true }));
  if (!done) return;
  $("enroll").reset();
  location.hash = done.id;
  const lines = [`${done.name} gained ${count(done.added, "view")}.`, ...done.skipped.map((why) => `Skipped ${why}`)];
  tell(lines.join("\n"), done.skipped.length > 0);
});
$("search").oninput = () => {
  limit = PAGE;
  drawList();
};
$("more").onclick = () => {
  limit += PAGE;
  drawList();
};
onhashchange = async () => {
  await refresh();
  if ($("person").getBoundingClientRect().top < 0) $("person").scrollIntoView();
};
poll(refresh, 3000);
