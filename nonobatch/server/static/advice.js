// The server's messages are written for a command or a program, and may end in advice to pass some option. A page has
// no options to pass: it leaves that advice out or names its own button. Rows store messages as plain text, also those
// of earlier releases, so they are matched by their words. Each pattern is a whole phrase, which no title is likely to be.

const REWORDINGS = [
  [/ \(its limits are [^)]*\)/, ""],
  [/ \((--require |require=)\w+\)/, ""],
  [/; (allow more with (--)?timeout|raise (--max-edits|max_edits)|use --engine auto|name a TrueType font with (--)?font)/, ""],
  [/; (try `nonobatch repair`|GET \/v1\/\w+ lists [\w ]+)/, ""],
  [/, of which --memory-limit allows no more/, ""],
  [/--memory-limit allows a process/, "the server allows a process"],
  [/the body is empty: send the file itself.*/, "the file is empty"],
  [/; if each pixel is meant as a cell, pass (--format |format=)\w+/, ""],
  [/`nonobatch scan`/, "the editor's From scan"],
  [/`nonobatch create`/, "the editor's From picture"],
  [/swap them(, or use \S+( \w+)?)?; or, if the columns come before the rows, use \S+/, "swap them, or open the file in the editor"],
  [/, or name the format with (--)?format/, ""],
  [/ out of the input with (--)?ignore/, " out"],
  [/nothing to draw for (--)?solution/, "no solution to draw"],
  [/; check (--)?size, or give (--)?corners/, ""],
  [/use a smaller (--)?scale, or SVG/, "use SVG"],
];

export const reworded = (message) => REWORDINGS.reduce((text, [phrase, instead]) => text.replace(phrase, instead), message);
