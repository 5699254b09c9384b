<?xml version="1.0" encoding="UTF-8"?>
<puzzleset>
<puzzle type="grid" defaultcolor="black" backgroundcolor="white">
<title>Boat</title>
<color name="white" char=".">ffffff</color>
<color name="black" char="X">000000</color>
<clues type="columns">
<line><count>1</count></line>
<line><count>1</count><count>2</count></line>
<line><count>2</count><count>3</count></line>
<line><count>3</count></line>
<line><count>5</count><count>3</count></line>
<line><count>4</count><count>3</count></line>
<line><count>3</count><count>3</count></line>
<line><count>2</count><count>3</count></line>
<line><count>1</count><count>2</count></line>
<line><count>1</count></line>
</clues>
<clues type="rows">
<line><count>1</count></line>
<line><count>2</count></line>
<line><count>3</count></line>
<line><count>1</count><count>4</count></line>
<line><count>2</count><count>5</count></line>
<line></line>
<line><count>10</count></line>
<line><count>8</count></line>
<line><count>6</count></line>
</clues>
<solution type="goal"><image>
|....X.....|
|....XX....|
|....XXX...|
|..X.XXXX..|
|.XX.XXXXX.|
|..........|
|XXXXXXXXXX|
|.XXXXXXXX.|
|..XXXXXX..|
</image></solution>
</puzzle>
<puzzle type="grid" defaultcolor="color1" backgroundcolor="white">
<title>Tulip</title>
<color name="white" char=".">ffffff</color>
<color name="color1" char="a">cc2233</color>
<color name="color2" char="b">228833</color>
<color name="color3" char="c">774411</color>
<clues type="columns">
<line><count color="color2">2</count><count color="color3">1</count></line>
<line><count>3</count><count color="color2">2</count><count color="color3">1</count></line>
<line><count>3</count><count color="color2">1</count><count color="color3">1</count></line>
<line><count>4</count><count color="color2">4</count><count color="color3">1</count></line>
<line><count>3</count><count color="color2">1</count><count color="color3">1</count></line>
<line><count>3</count><count color="color2">2</count><count color="color3">1</count></line>
<line><count color="color2">2</count><count color="color3">1</count></line>
</clues>
<clues type="rows">
<line><count>1</count><count>1</count><count>1</count></line>
<line><count>5</count></line>
<line><count>5</count></line>
<line><count>3</count></line>
<line><count color="color2">1</count><count color="color2">1</count><count color="color2">1</count></line>
<line><count color="color2">2</count><count color="color2">1</count><count color="color2">2</count></line>
<line><count color="color2">5</count></line>
<line><count color="color2">1</count></line>
<line><count color="color3">7</count></line>
</clues>
<solution type="goal"><image>
|.a.a.a.|
|.aaaaa.|
|.aaaaa.|
|..aaa..|
|b..b..b|
|bb.b.bb|
|.bbbbb.|
|...b...|
|ccccccc|
</image></solution>
</puzzle>
<puzzle type="grid" defaultcolor="black" backgroundcolor="white">
<title>Owl</title>
<color name="white" char=".">ffffff</color>
<color name="black" char="X">000000</color>
<clues type="columns">
<line><count>6</count></line>
<line><count>2</count><count>3</count></line>
<line><count>2</count><count>4</count></line>
<line><count>4</count><count>2</count></line>
<line><count>4</count><count>2</count></line>
<line><count>2</count><count>4</count></line>
<line><count>2</count><count>3</count></line>
<line><count>6</count></line>
</clues>
<clues type="rows">
<line><count>3</count><count>3</count></line>
<line><count>8</count></line>
<line><count>1</count><count>2</count><count>1</count></line>
<line><count>1</count><count>2</count><count>1</count></line>
<line><count>8</count></line>
<line><count>3</count><count>3</count></line>
<line><count>6</count></line>
<line><count>4</count></line>
</clues>
<solution type="goal"><image>
|XXX..XXX|
|XXXXXXXX|
|X..XX..X|
|X..XX..X|
|XXXXXXXX|
|XXX..XXX|
|.XXXXXX.|
|..XXXX..|
</image></solution>
</puzzle>
</puzzleset>
