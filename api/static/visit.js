// A link alone can point at one sentence. This marks them all, and keeps the claim in view.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-evidence]");
  const pane = document.querySelector(".pane");
  if (!link || !pane) return;
  event.preventDefault();
  for (const old of document.querySelectorAll(".evidence, .selected")) {
    old.classList.remove("evidence", "selected");
  }
  link.classList.add("selected");

  const finding = document.getElementById("finding");
  finding.textContent = link.title;
  finding.hidden = false;
  const sentences = link.dataset.evidence.split(" ").filter(Boolean).map((id) => document.getElementById(id));
  for (const sentence of sentences) {
    sentence.classList.add("evidence");
    sentence.closest("details")?.setAttribute("open", "");
  }
  if (sentences.length) pane.scrollTop = sentences[0].offsetTop - pane.clientHeight / 4;
});
