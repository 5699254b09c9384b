// Starts the page. Each view is a folder with a view.js and a view.css; see router.js.

import { takeTokenFromLink } from "./api.js";
import { startRouter } from "./router.js";

// A file dropped beside a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

// The first click of a double click may put another button under the pointer, which the user never meant to press.
let firstClicked = null;
addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  if (event.detail < 2) firstClicked = control;
  else if (control && control !== firstClicked) event.preventDefault(), event.stopPropagation();
}, { capture: true });

takeTokenFromLink();
addEventListener("hashchange", () => takeTokenFromLink() && location.reload());
startRouter();
