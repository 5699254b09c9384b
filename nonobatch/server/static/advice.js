// The server's messages are written for a command or a program, and may end in advice to pass some option. A page has
// no options to pass: it leaves that advice out or names its own control.
//
// Only a refusal comes with a code, which the views use to offer buttons. A row's message and a warning are plain text,
// so they are matched here by their words. Each pattern is a whole phrase, which no title is likely to be.

const REWORDINGS = [
  // Limits, which "Try for longer" raises or which only the server's owner can
  [/ \(its limits are [^)]*\)/, ""],
  [/; (allow more with (--)?timeout|raise (--max-edits|max_edits)|use --engine auto|name a TrueType font with (--)?font)/, ""],
  [/, of which --memory-limit allows no more/, ""],
  [/--memory-limit allows a process/, "the server allows a process"],
  // Grades
  [/ \((--require |require=)\w+\)/, ""],
  [/does not meet require=/, "does not meet the grade "],
  // Files
  [/the body is empty: send the file itself.*/, "the file is empty"],
  [/; if each pixel is meant as a cell, pass (--format |format=)\w+/, ""],
  [/swap them(, or use \S+( \w+)?)?; or, if the columns come before the rows, use \S+/, "swap them, or open the file in the editor"],
  [/, or name the format with (--)?format/, ""],
  [/ out of the input with (--)?ignore/, " out"],
  [/nothing to draw for (--)?solution/, "no solution to draw"],
  [/use a smaller (--)?scale, or SVG/, "use SVG"],
  // Scans, whose dialog has the size, the corners and the level
  [/; check size, or give corners/, ""],
  [/size=(\d+x\d+) may not fit/, "$1 cells may not fit"],
  [/give level(=\d+|, such as .*)/, "move the Level slider"],
  // Other commands and routes
  [/; (try `nonobatch repair`|`nonobatch verify` says why|GET \/v1\/\w+ lists [\w ]+)/, ""],
  [/`nonobatch scan`/, "the editor's From scan"],
  [/`nonobatch create`/, "the editor's From picture"],
];

export const reworded = (message) => REWORDINGS.reduce((text, [phrase, instead]) => text.replace(phrase, instead), message);
