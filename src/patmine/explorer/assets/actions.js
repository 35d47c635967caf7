// Reports a click on any button that names an action.
"use strict";

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-action]");
  if (!button) return;
  const { action, name } = button.dataset;
  window.dash_clientside.set_props("action", { data: { action, name, at: event.timeStamp } });
  if (action === "open") window.scrollTo({ top: 0 });
});
