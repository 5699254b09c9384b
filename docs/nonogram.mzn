% A model for the data of `nonobatch convert --to dzn`:  minizinc nonogram.mzn puzzle.dzn
int: height; int: width; int: colors; int: blocks;
array[1..height, 1..blocks] of int: row_lengths;  % padded with 0
array[1..height, 1..blocks] of int: row_colors;
array[1..width, 1..blocks] of int: column_lengths;
array[1..width, 1..blocks] of int: column_colors;
array[1..height, 1..width] of int: givens;  % -1 where a cell is not given
array[1..height, 1..width] of int: excluded;  % all -1 if no solution is excluded

array[1..height, 1..width] of var 0..colors: grid;  % 0 is blank

predicate line(array[int] of var int: cells, array[int] of int: size, array[int] of int: color) =
  let {
    int: n = sum(b in 1..blocks)(size[b] > 0);
    array[1..n] of var 1..length(cells): start;
  } in
  forall(b in 1..n)(start[b] + size[b] <= length(cells) + 1) /\
  forall(b in 2..n)(start[b] >= start[b - 1] + size[b - 1] + (color[b] = color[b - 1])) /\
  forall(p in index_set(cells))(
    cells[p] = sum(b in 1..n)(color[b] * (start[b] <= p /\ p < start[b] + size[b])));

constraint forall(r in 1..height)(line(grid[r, ..], row_lengths[r, ..], row_colors[r, ..]));
constraint forall(c in 1..width)(line(grid[.., c], column_lengths[c, ..], column_colors[c, ..]));
constraint forall(r in 1..height, c in 1..width where givens[r, c] >= 0)(grid[r, c] = givens[r, c]);
constraint exists(r in 1..height, c in 1..width)(grid[r, c] != excluded[r, c]);
solve satisfy;
