"""Small valid graph files, each with its suffix, for a mutator to change."""

_GML = """Creator "a program"
# a comment
graph [
  directed 1
  node [ id 0 label "Zo&#235;" graphics [ x 1.5 ] ]
  node [ id 1 label "b [c]" ]
  node [ id 2 ]
  edge [ source 0 target 1 value 2.5 ]
  edge [ source 1 target 2 value 3 directed 0 ]
]
"""
_GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="y">
<key id="w" for="edge" attr.name="weight" attr.type="double"> <default> 2 </default> </key>
<key id="g" for="node"/>
<graph id="G" edgedefault="undirected">
<node id="a"> <data key="g"> <y:NodeLabel> A <y:Model/> </y:NodeLabel> </data> </node>
<node id="b"> <graph edgedefault="directed"> <node id="c"/> </graph> </node>
<edge source="a" target="b"> <data key="w"> 0.5 </data> </edge>
<edge source="b" target="c" directed="true"/>
</graph>
</graphml>
"""
_GEXF = """<gexf version="1.3">
<graph defaultedgetype="directed">
<attributes class="edge">
<attribute id="0" title="value"> <default> 1 </default> </attribute>
</attributes>
<nodes> <node id="0" label="a"/> <node id="1" label="b"/> </nodes>
<edges>
<edge source="0" target="1" weight="2"> <attvalues> <attvalue for="0" value="2"/> </attvalues>
</edge>
</edges>
</graph>
</gexf>
"""
_PAJEK = """% a comment
*Network one
*Vertices 4
1 "a b" 0.1 0.2
2 c
*Arcs 2
1 2 2.5
2 3 c Blue
*Edgeslist
4 1 3
*Partition kinds
*Vertices 4
1
1
2
2
"""

SEEDS: list[tuple[str, bytes]] = [
    (".gml", _GML.encode()),
    (".graphml", _GRAPHML.encode()),
    (".gexf", _GEXF.encode()),
    (".paj", _PAJEK.encode()),
    (".net", b'*Vertices 5 2\n*Matrix :1 "likes"\n1 0 2\n0 3 0\n*Edges\n1: 2 5 4\n'),
    (".adjlist", b"# a comment\na b c\nb c\nd\n"),
]
