import createClient from "openapi-fetch";
import type { components, paths } from "./gateway.js";

type Spec = components["schemas"]["CertificateSpec"];

// @ts-expect-error: hosts is required
const lacking: Spec = { days: 7 };
// @ts-expect-error: days is a number, and is not nullable
const mistyped: Spec = { hosts: [], days: null };
// @ts-expect-error: only the country is optional
const partial: Spec = { hosts: [], owner: { country: "BE" } };
const nulled: Spec = { hosts: [], owner: null };

const { data, error } = await createClient<paths>({ baseUrl: process.env.TOFUGATE_URL }).PUT(
  "/v1/namespaces/{namespace}/resources/certificate/{name}",
  { params: { path: { namespace: "demo", name: "ts" } }, body: { spec: { hosts: ["a.example"], days: 7, owner: { organization: "Acme" } } } },
);
console.log(error?.detail ?? `${data?.state.subject} ${data?.spec.days}`);
