Tulip
#d
 r:R #cc2233 red
 g:G #228833 green
 b:B #774411 brown
: rows
1r 1r 1r
5r
5r
3r
1g 1g 1g
2g 1g 2g
5g
1g
7b
: columns
2g 1b
3r 2g 1b
3r 1g 1b
4r 4g 1b
3r 1g 1b
3r 2g 1b
2g 1b
: end
