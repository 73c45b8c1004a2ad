"""Adds a batch of deliveries to the stock, and then notes the batch, so that it is never added twice."""
import csv
import sys

import pymongo

AFTER = pymongo.ReturnDocument.AFTER
batch, path = sys.argv[1:]
shop = pymongo.MongoClient("mongodb://loader:made-up-7@mongo:27017/shop?replicaSet=rs0").shop

if not shop.loaded.find_one({"_id": batch}):
    with open(path, encoding="utf-8") as deliveries:
        for row in csv.DictReader(deliveries):
            supplier = shop.suppliers.find_one_and_update(
                {"code": row["supplier"]}, {"$set": {"active": True}}, upsert=True, return_document=AFTER)
            change = {"$inc": {"units": int(row["units"])}, "$addToSet": {"suppliers": supplier["_id"]}}
            shop.stock.update_one({"sku": row["sku"]}, change, upsert=True)
    shop.loaded.insert_one({"_id": batch})
