// Uses /docs as a person would. Arguments: Chromium's path, the gateway's URL, a screenshot's path,
// and the URL of a gateway whose document is behind a token.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const [executablePath, url, screenshot, protectedURL] = process.argv.slice(2);

async function browse(page) {
  const operation = (id) => page.locator(`.opblock[id$="-${id}"]`);
  const create = async (id, body) => {
    const block = operation(id);
    await block.locator(".opblock-summary-control").click();
    await block.locator("textarea").waitFor();
    if (body) await block.locator("textarea").fill(body);
    await block.getByRole("button", { name: "Execute" }).click();
    return (await block.locator(".live-responses-table tbody .response-col_status").innerText()).trim();
  };

  // With this many types, it starts with none.
  await page.goto(url);
  assert.equal(new URL(page.url()).pathname, "/docs");
  await operation("createResource").waitFor();
  assert.ok((await page.locator("#types label").count()) > 1600);
  assert.ok((await page.locator(".opblock").count()) < 100);

  await page.getByRole("button", { name: "Authorize" }).first().click();
  await page.locator(".auth-container input").fill("example-token");
  await page.locator(".auth-container button.authorize").click();
  await page.locator(".auth-container button.btn-done").click();

  // A large provider is narrowed by name. Its deepest type must open.
  await page.getByLabel("Provider", { exact: true }).selectOption("aws");
  assert.ok(await page.getByRole("button", { name: "Show these" }).isDisabled());
  await page.getByLabel("Filter by name").fill("wafv2 acl");
  await page.getByLabel("aws_wafv2_web_acl", { exact: true }).check();
  await operation("createAwsWafv2WebAcl").locator(".opblock-summary-control").click();
  await operation("createAwsWafv2WebAcl").getByRole("button", { name: "Execute" }).waitFor();

  // A small one is shown whole, and the token is still there. The example is sent as it stands.
  await page.getByLabel("Filter by name").fill("");
  await page.getByLabel("Provider", { exact: true }).selectOption("random");
  assert.equal(await create("createRandomUuid"), "201");
  assert.equal(await operation("createAwsWafv2WebAcl").count(), 0);
  assert.equal(await create("createRandomPet", '{"name": "rex", "spec": {"length": 3}}'), "201");
  await operation("createRandomPet").locator(".live-responses-table").scrollIntoViewIfNeeded();
  await page.screenshot({ path: screenshot });

  // Neither the document's long URL nor an open operation makes the page scroll sideways.
  for (const width of [320, 801, 1300, 1920]) {
    await page.setViewportSize({ width, height: 1000 });
    const excess = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
    assert.equal(excess, 0, `at ${width} px, the page is ${excess} px too wide`);
  }

  // The address holds the choice.
  await page.reload();
  await operation("createRandomPet").waitFor();

  // One token opens a protected document, and goes with the requests.
  await page.goto(protectedURL);
  await page.getByLabel("Token").fill("key-of-a");
  await page.getByLabel("Token").press("Enter");
  assert.equal(await create("createRandomInteger", '{"spec": {"min": 1, "max": 2}}'), "201");
}

(async () => {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
    page.setDefaultTimeout(90_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await page.route((to) => ![url, protectedURL].includes(to.origin), (route) => {
      faults.push(`it asked for ${route.request().url()}`);
      return route.abort();
    });
    await browse(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
})();
