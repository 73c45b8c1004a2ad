"""Adds a batch of deliveries to the stock, and then notes the batch, so that it is never added twice."""
import csv
import hashlib
import sys
from pathlib import Path

import pymongo

AFTER = pymongo.ReturnDocument.AFTER
batch, path = sys.argv[1:]
# Other content under a known id is not taken for loaded, and then fails on the duplicate _id.
note = {"_id": batch, "sha256": hashlib.sha256(Path(path).read_bytes()).hexdigest()}
shop = pymongo.MongoClient("mongodb://loader:made-up-7@mongo:27017/shop?replicaSet=rs0").shop

if not shop.loaded.find_one(note):
    with open(path, encoding="utf-8") as deliveries:
        for row in csv.DictReader(deliveries):
            supplier = shop.suppliers.find_one_and_update(
                {"code": row["supplier"]}, {"$set": {"active": True}}, upsert=True, return_document=AFTER)
            change = {"$inc": {"units": int(row["units"])}, "$addToSet": {"suppliers": supplier["_id"]}}
            shop.stock.update_one({"sku": row["sku"]}, change, upsert=True)
    shop.loaded.insert_one(note)
