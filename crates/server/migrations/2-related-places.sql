-- The fingerprints of the findings' related places, as a JSON list in the report's order. A JSON report leaves them out.
ALTER TABLE reports ADD COLUMN related TEXT NOT NULL DEFAULT '[]';
