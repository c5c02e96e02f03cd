"""Word sense induction, and the inventory of senses that results.

Training goes through the modules in this order:

    uses.py        samples each word's uses
    clustering.py  cuts their contexts into small clusters, by k-means
    batch.py       joins the clusters into a tree, by average linkage, and keeps its leaves
    induction.py   runs those steps on all threads
    inventory.py   cuts the trees into senses, and tells senses apart in new text
"""
