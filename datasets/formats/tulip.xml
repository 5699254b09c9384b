<?xml version="1.0" encoding="UTF-8"?>
<puzzleset>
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
</puzzleset>
