// Drawing hundreds of cards would hold up the page, so later ones wait in <noscript> until they are near.
// What waits there is markup that was escaped when the page was made.
(() => {
  "use strict";
  function draw(holder) {
    const waiting = holder.querySelector("noscript");
    if (waiting) holder.innerHTML = waiting.textContent;
  }
  const holders = document.querySelectorAll(".pictures");
  const observer = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target.querySelector(".pictures"))),
    { rootMargin: "1000px" },
  );
  holders.forEach((holder) => observer.observe(holder.parentElement));
  addEventListener("beforeprint", () => holders.forEach(draw));
})();
