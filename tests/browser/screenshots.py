"""Draw the manual's pictures again, from the synthetic sample."""

from playwright.sync_api import expect

from tests.browser import driving

IMAGES = driving.ROOT / "docs" / "images"


def main():
    IMAGES.mkdir(exist_ok=True)
    with driving.app() as address, driving.chromium() as browser:
        visitor = driving.Visitor(browser, address, 1440, 900).open()
        visitor.chart("changes")
        visitor.screenshot(IMAGES / "review.png", full_page=False)
        visitor.click("Show what broke")
        expect(visitor.page.locator("article")).to_be_visible()
        visitor.click("Highlight where the outputs differ")
        visitor.screenshot(IMAGES / "examples.png", full_page=False)


if __name__ == "__main__":
    main()
