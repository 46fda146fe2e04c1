"""A stub for the clinic's systems and a model, in care_pathway.flow."""
import json
import sys
import zlib

request = json.load(sys.stdin)
reads = request["reads"]
if request["tool"] == "place_order":
    # The number comes from the key, so a repeated request gets the same order.
    print(json.dumps({"order": f"ORD-{zlib.crc32(request['key'].encode())}"}))
elif request["tool"] == "draft_summary":
    print(json.dumps({"summary": f"Screening {reads['screening']} of 30, assessment {reads['assessment']} of 100."}))
