// Starts the page. Each view is a folder with a view.js and a view.css; see router.js.

import { takeTokenFromLink } from "./api.js";
import { startRouter } from "./router.js";

// A file dropped beside a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
takeTokenFromLink();
addEventListener("hashchange", () => takeTokenFromLink() && location.reload());
startRouter();
