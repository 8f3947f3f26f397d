// The list of jobs. Only one page of it is in the document, so that its length does not matter.

const PAGE = 100;
const STATUSES = ["failed", "incomplete", "cancelled", "done", "up_to_date"];

const jobs = (data.jobs ?? []).map((job, index) => ({ ...job, index }));
const natural = new Intl.Collator("en", { numeric: true }).compare;
const urgency = (job) => 2 * STATUSES.indexOf(job.status) - (job.rejected > 0 ? 1 : 0);
const orders = {
  job: (a, b) => natural(a.job, b.job),
  status: (a, b) => urgency(a) - urgency(b),
  used: (a, b) => a.used - b.used,
  rejected: (a, b) => a.rejected - b.rejected,
};

const list = { key: "status", direction: 1, matches: [], first: 0, chosen: null };

function arrange() {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  const status = $("#status").value;
  const wanted = (job) => {
    const text = `${job.job} ${job.source} ${job.reason}`.toLowerCase();
    return (!status || job.status === status) && words.every((word) => text.includes(word));
  };
  list.matches = jobs.filter(wanted).sort((a, b) => list.direction * orders[list.key](a, b));
  for (const heading of document.querySelectorAll("#list th")) {
    heading.ariaSort = heading.dataset.key === list.key ? (list.direction > 0 ? "ascending" : "descending") : null;
  }
  turnTo(0);
}

function jobRow(job) {
  const figure = (count) => element("td", { className: "number" }, comma(count));
  const name = element("td", {}, element("button", {}, job.job));
  const properties = { title: job.reason, ariaCurrent: job === list.chosen, onclick: () => choose(job) };
  return element("tr", properties, name, element("td", {}, statusLabel(job.status)), figure(job.used), figure(job.rejected));
}

function turnTo(first) {
  const total = list.matches.length;
  const end = Math.min(first + PAGE, total);
  list.first = first;
  $("#list tbody").replaceChildren(...list.matches.slice(first, end).map(jobRow));
  $("#list .scroll").scrollTop = 0;
  $("#shown").textContent = total > PAGE ? `${comma(first + 1)}–${comma(end)} of ${plural(total, "job")}` : plural(total, "job");
  $("#earlier").hidden = $("#later").hidden = total <= PAGE;
  $("#earlier").disabled = first === 0;
  $("#later").disabled = end === total;
}

function choose(job) {
  list.chosen = job;
  [...$("#list tbody").rows].forEach((row, i) => (row.ariaCurrent = list.matches[list.first + i] === job));
  showJob(job);
}

// step moves the choice with the arrow keys, for leafing through a night's curves.
function step(event) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = list.matches.indexOf(list.chosen) + by;
  if (!list.matches[next]) return;
  event.preventDefault();
  if (next < list.first || next >= list.first + PAGE) turnTo(next - (next % PAGE));
  choose(list.matches[next]);
  $("#list tbody").rows[next - list.first].querySelector("button").focus();
}

$("#search").oninput = $("#status").onchange = arrange;
$("#earlier").onclick = () => turnTo(list.first - PAGE);
$("#later").onclick = () => turnTo(list.first + PAGE);
$("#list tbody").onkeydown = step;
for (const heading of document.querySelectorAll("#list th")) {
  heading.onclick = () => {
    list.direction = list.key === heading.dataset.key ? -list.direction : 1;
    list.key = heading.dataset.key;
    arrange();
  };
}
for (const link of document.querySelectorAll("[data-job]")) {
  link.onclick = () => {
    choose(jobs.find(({ job }) => job === link.dataset.job));
    $("#detail").scrollIntoView({ block: "nearest" });
  };
}

arrange();
if (jobs.length) choose(list.matches.find(hasPlots) ?? list.matches[0]);
else $("#detail").remove();
fitCharts();
