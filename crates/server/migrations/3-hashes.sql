-- The SHA-256 of each file in scope, as a JSON list. An upload is recognised by them as more of an earlier project.
ALTER TABLE audits ADD COLUMN hashes TEXT NOT NULL DEFAULT '[]';
UPDATE audits SET hashes = (
    SELECT json_group_array(source.value ->> 'sha256')
    FROM reports, json_each(iif(json_valid(report), report, '{}'), '$.sources') AS source
    WHERE reports.audit = audits.id
);
