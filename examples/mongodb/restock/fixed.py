"""Adds a batch of deliveries to the stock and notes the batch, in one transaction."""
import csv
import hashlib
import sys
from pathlib import Path

import pymongo
from pymongo.client_session import ClientSession

AFTER = pymongo.ReturnDocument.AFTER
batch, path = sys.argv[1:]
# Other content under a known id is not taken for loaded, and then fails on the duplicate _id.
note = {"_id": batch, "sha256": hashlib.sha256(Path(path).read_bytes()).hexdigest()}
shop = pymongo.MongoClient("mongodb://loader:made-up-7@mongo:27017/shop?replicaSet=rs0").shop


def restock(session: ClientSession) -> None:
    if shop.loaded.find_one(note, session=session):
        return
    with open(path, encoding="utf-8") as deliveries:
        for row in csv.DictReader(deliveries):
            supplier = shop.suppliers.find_one_and_update(
                {"code": row["supplier"]}, {"$set": {"active": True}}, upsert=True, return_document=AFTER,
                session=session)
            change = {"$inc": {"units": int(row["units"])}, "$addToSet": {"suppliers": supplier["_id"]}}
            shop.stock.update_one({"sku": row["sku"]}, change, upsert=True, session=session)
    shop.loaded.insert_one(note, session=session)


with shop.client.start_session() as own_session:
    own_session.with_transaction(restock)
