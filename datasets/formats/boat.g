Boat
: rows
1
2
3
1 4
2 5

10
8
6
: columns
1
1 2
2 3
3
5 3
4 3
3 3
2 3
1 2
1
: end
