"""Word sense induction, and the inventory of senses that results.

Training goes through the modules in this order:

    uses.py        samples each word's uses
    clustering.py  cuts their contexts into small clusters, by k-means
    trees.py       joins the clusters into a tree, by average linkage
    induction.py   runs those steps, and keeps the tree's leaves as prototypes
    inventory.py   cuts the trees into senses, and tells senses apart in new text
"""
